/** The name of the publication and the subscription that an audit makes up under `assumePublished`. */
export const ASSUMED_NAME = 'assumed_by_replint';
