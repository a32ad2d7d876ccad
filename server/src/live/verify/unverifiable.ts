/** Why one table can be called neither equal nor different. The message goes on from "because". */
export class Unverifiable extends Error {}
