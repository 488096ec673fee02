import type { AlertKind } from '#config';

/** A trouble as the outside is told of it. It holds nothing of any item. */
export interface Alert {
  /** Absent for a trouble of the whole installation. */
  route?: string;
  /** The same for as long as the cause lasts, and unique within the route. */
  id: string;
  kind: AlertKind;
  label: string;
  what: string;
  cause?: string;
  destination?: string;
  since: string;
  /** When it was seen to be over. */
  until?: string;
  /** How many dead letters the route has ever had, or how many such interchanges the destination. */
  ever?: number;
}

/** One message to a channel: alerts of one kind, which have all begun or are all over. */
export interface Notice {
  /** The same in every attempt. */
  id: string;
  kind: AlertKind;
  isOver: boolean;
  /** The first few of `count`. */
  alerts: Alert[];
  count: number;
  routes: string[];
  /** Those who still lack it, once a mail server has taken it for the others. */
  recipients?: string[];
}
