import type { RouteStatus } from '#api';
import { linkTo, linkWith } from '../address';
import { BatchList } from '../parts/batch-list';
import { RangePicker, rangeIn } from '../parts/range-picker';

/** A route's delivered batches. What they are filtered by is in the address. */
export function Delivered({ route, query }: { route: RouteStatus; query: URLSearchParams }) {
  const [destination, range] = [query.get('destination') || undefined, rangeIn(query)];
  const filter = { destination, ...range };
  const names = new Set([...Object.keys(route.destinations), ...(destination ? [destination] : [])]);
  return (
    <BatchList
      route={route.name}
      state="delivered"
      filter={filter}
      aside={Object.values(filter).some(Boolean) && <a href={linkTo.delivered(route.name)}>Clear the filters</a>}
    >
      <div class="list-filters">
        <select
          aria-label="Destination"
          value={destination ?? ''}
          onChange={({ currentTarget }) => location.assign(linkWith({ destination: currentTarget.value || undefined }))}
        >
          <option value="">Any destination</option>
          {[...names].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <RangePicker range={range} />
      </div>
    </BatchList>
  );
}
