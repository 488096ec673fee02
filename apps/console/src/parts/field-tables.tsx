import type { Content } from '#api';
import { visible } from '../wording';

type FieldTable = NonNullable<Content['tables']>[number];

function alignmentOf(field: FieldTable['fields'][number] | undefined): string | undefined {
  return field?.type === 'text' || field?.type === 'unknown' ? undefined : 'number';
}

function Records({ table: { kind, first, fields, records } }: { table: FieldTable }) {
  return (
    <table>
      <thead>
        <tr>
          <th scope="col">{visible(kind)}</th>
          {fields.map((field, at) => (
            <th
              key={at}
              scope="col"
              class={alignmentOf(field)}
              title={`${field.type}, bytes ${field.offset + 1} to ${field.offset + field.width}`}
            >
              {visible(field.name)}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {records.map((values, place) => (
          <tr key={place}>
            <td class="muted">{first + place}</td>
            {values.map((value, at) => (
              <td key={at} class={alignmentOf(fields[at])}>
                {typeof value === 'string' ? (
                  visible(value)
                ) : (
                  <mark title="These bytes do not fit the layout">hex {value.hex || 'none'}</mark>
                )}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Fixed-width records by their fields, with packed, zoned and binary numbers decoded. */
export function FieldTables({ tables }: { tables: FieldTable[] }) {
  return (
    <div class="field-tables" role="group" aria-label="Fields" tabIndex={0}>
      {tables.map((table) => (
        <Records key={table.first} table={table} />
      ))}
    </div>
  );
}
