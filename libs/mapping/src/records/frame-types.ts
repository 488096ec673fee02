import { isFrameField, type ReadConfig } from '#config';
import { errorText, MessageError, type Fields, type Value } from '#core';
import { compileTypes } from '../types/convert';
import type { OpenStage } from './stage';

/** Applies the `read.types` that name a field of `$header` or `$trailer`. A value that is invalid fails the message. */
export function frameTypes({ types = {} }: ReadConfig): OpenStage | undefined {
  const own = Object.entries(types).filter(([path]) => isFrameField(path));
  if (own.length === 0) return undefined;
  const convert = compileTypes(Object.fromEntries(own));

  function typed(variable: string, value: Value, decimalComma?: string): Value {
    try {
      return (convert({ [variable]: value }, undefined, decimalComma) as Fields)[variable] as Value;
    } catch (error) {
      throw new MessageError(`read.types: ${errorText(error)}`);
    }
  }

  return () => {
    let latest: { read: Value; typed: Value } | undefined;
    function typedHeader(read: Value | undefined, decimalComma?: string): Value | undefined {
      if (read === undefined) return undefined;
      if (latest?.read !== read) latest = { read, typed: typed('$header', read, decimalComma) };
      return latest.typed;
    }
    return {
      async pass(passing) {
        for (const found of passing) {
          if (found.kind === 'item') found.item.header = typedHeader(found.item.header, found.item.decimalComma);
          else if (found.kind === 'fault') found.header = typedHeader(found.header);
          else if (found.kind === 'header' || found.kind === 'trailer')
            found.value = typed(`$${found.kind}`, found.value) as Fields;
        }
        return passing;
      },
    };
  };
}
