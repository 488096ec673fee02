import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { errorCode, errorText, MessageError, UnavailableError, UsageError } from '#core';
import { isEnveloped, packedIn, wrapperOfFile, type Packed } from '#formats';
import { configOption, parseCommandLine } from '../options';
import { AcknowledgementNotes } from '../read/acknowledgements';
import { readFindings } from '../read/pieces';
import { readPlan, type ReadPlan } from '../read/settings';
import { Spool } from '../read/spool';
import { asText } from '../terminal';

const usage = {
  name: 'read',
  description:
    'Prints the items of a file as JSON lines, as expressions see them. FILE may be packed (.gz, .zip, PGP), or "-"\n' +
    'for standard input. Standard error has `$header`, acknowledgements, and any bad items, which make the exit status 3.',
  operands: ['FILE'] as string[],
  options: {
    format: { description: 'The format, such as json, ndjson, csv, xml, idoc-xml or x12', value: 'FORMAT', short: 'f' },
    path: { description: 'The array or element that repeats', value: 'PATH' },
    encoding: { description: 'The character encoding, such as windows-1252 or ibm037', value: 'ENCODING' },
    set: { description: 'Any other read setting, or group; may be repeated', value: 'NAME=VALUE', multiple: true },
    route: { description: "Use this route's read settings", value: 'ROUTE' },
    config: configOption,
  },
  examples: [
    'millrace read orders.xml --format xml --path /Orders/Order',
    "millrace read prices.csv.gz --format csv --set 'delimiter=;' --set skip=2",
    'millrace read packet.xml --route idocs',
  ] as string[],
} as const;

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const file = operands[0] as string;
  const plan = await readPlan(options);
  const complain = (problems: string[]) => {
    const name = file === '-' ? 'standard input' : file;
    return write(process.stderr, problems.map((problem) => `${asText(`${name}: ${problem}`)}\n`).join(''));
  };
  const acknowledgements = AcknowledgementNotes.of(plan.settings);
  const chunks = (file === '-' && (await acknowledgements?.repeatable(fileChunks(file)))) || (() => fileChunks(file));
  const packed = content(file, chunks(), plan);
  const spool = isEnveloped(plan.settings) || packed.wrapper ? new Spool() : undefined;
  let status = 0;
  try {
    await readFindings(
      packed,
      plan,
      async ({ output, problems, notes }) => {
        if (problems.length > 0) status = 3;
        await complain([...problems, ...notes]);
        await (spool ? spool.add(output) : write(process.stdout, output));
      },
      acknowledgements?.take,
    );
    await complain((await acknowledgements?.all()) ?? []);
    for await (const chunk of spool?.chunks() ?? []) await write(process.stdout, chunk);
    return status;
  } catch (error) {
    if (error instanceof UnavailableError) throw new UsageError(`${error.message}.`);
    if (!(error instanceof MessageError)) throw error;
    await complain([error.message, ...((await acknowledgements?.all(content(file, chunks(), plan))) ?? [])]);
    return 3;
  } finally {
    await spool?.close();
    await acknowledgements?.close();
  }
}

function content(file: string, chunks: AsyncIterable<Buffer>, { settings: { format }, packing }: ReadPlan): Packed {
  return packedIn(wrapperOfFile({ ...packing, format }, file), chunks, packing);
}

async function* fileChunks(file: string): AsyncIterable<Buffer> {
  try {
    yield* file === '-' ? process.stdin : createReadStream(file);
  } catch (error) {
    const known: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    throw new UsageError(`Cannot read ${file}: ${known[String(errorCode(error))] ?? errorText(error)}.`);
  }
}

async function write(stream: NodeJS.WriteStream, data: string | Buffer): Promise<void> {
  if (data.length > 0 && !stream.write(data)) await once(stream, 'drain');
}
