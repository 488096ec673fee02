// Every request and response of the HTTP API. Times are ISO 8601 in UTC. A list has `next` while there is more of it:
// send that back as `?next=`. Any error is a `Problem`.

export * from './acknowledgements';
export * from './actions';
export * from './batches';
export * from './common';
export * from './dead-letters';
export * from './events';
export * from './history';
export * from './messages';
export * from './reload';
export * from './routes';
export * from './session';
export * from './traces';
