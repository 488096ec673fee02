import type { Connector } from './connector';
import { folder } from './folder/connector';
import { http } from './http/connector';
import { s3 } from './s3/connector';
import { sftp } from './sftp/connector';

export const connectors: readonly Connector[] = [folder, sftp, s3, http];
