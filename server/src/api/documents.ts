// What the extension needs while it sleeps, to tell whether a document concerns it. Nothing behind it may be heavy.
export * from '../ide/documents';
