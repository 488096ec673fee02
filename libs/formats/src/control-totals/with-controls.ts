import { UsageError, type Fields } from '#core';
import { compileCheck } from '#expressions';
import type { ItemSink, OpenReader } from '../format';
import type { ControlSettings } from './settings';

type Settings = ControlSettings & { header?: unknown; trailer?: unknown };

/**
 * Gives each item the header record before it. Fails with a `UsageError` if `verify` reads what the settings do not
 * provide. The checks themselves run in `#mapping`, where items have their types.
 */
export function withControls(settings: Settings, open: OpenReader): OpenReader {
  const hasHeader = settings.header !== undefined && typeof settings.header !== 'boolean';
  checkVariables(settings, hasHeader);
  return hasHeader ? (sink) => open(headedSink(sink)) : open;
}

function checkVariables({ totals, verify, trailer }: Settings, hasHeader: boolean): void {
  if (totals && !verify) throw new UsageError('"totals" are only of use to "verify"; add that, or remove them');
  for (const source of verify ?? []) {
    for (const { name, member } of compileCheck(source).variables) {
      if ((name === 'header' && !hasHeader) || (name === 'trailer' && !trailer))
        throw new UsageError(`${source} uses $${name}, so "${name}" must give the layout of that record`);
      if (name === 'totals' && member !== undefined && !Object.hasOwn(totals ?? {}, member))
        throw new UsageError(`${source} uses $totals.${member}, and "totals" has no "${member}"`);
    }
  }
}

function headedSink(sink: ItemSink): ItemSink {
  let header: Fields | undefined;
  return {
    item(item) {
      item.header = header;
      sink.item(item);
    },
    fault: (error, content) => sink.fault(error, content),
    drop: (note) => sink.drop?.(note),
    frame(kind, value, line) {
      if (kind === 'header') header = value;
      sink.frame?.(kind, value, line);
    },
  };
}
