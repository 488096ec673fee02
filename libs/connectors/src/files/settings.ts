import type { Place } from '../connector';
import type { MailboxSource } from '../mailboxes/settings';
import type { FileSettings } from '../sending/file-settings';

/** A folder that is reached through a `FileSystem`. */
export type FilePlace = Place & { path: string };
export type FileSource = FilePlace & MailboxSource;
export type FileTarget = FilePlace & FileSettings & { staging: string };
