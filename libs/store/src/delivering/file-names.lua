-- Queues the deliveries that want a file name, and remembers the latest files that got one.
--
-- Input: entries: [{ key, holder, lifeMs, fingerprint? }], release? (they leave their queues)
-- Output: { ahead: [[holder]] }, for each entry

local MOST_FINGERPRINTS = 20000

local ahead = {}
for at, entry in ipairs(input.entries) do
  local key, queue, untilMs, own = 'name:' .. entry.key, {}, now + entry.lifeMs, nil
  ahead[at] = {}
  for _, place in ipairs(read(key) or none) do
    if place.holder == entry.holder then
      own, place.untilMs = place, input.release and now or now + entry.lifeMs
    end
    if place.untilMs > now then
      table.insert(queue, place)
      untilMs = math.max(untilMs, place.untilMs)
      if not own then table.insert(ahead[at], place.holder) end
    end
  end
  if not own and not input.release then table.insert(queue, { holder = entry.holder, untilMs = now + entry.lifeMs }) end
  if #queue > 0 then write(key, queue, untilMs - now) else erase(key) end
  if entry.fingerprint then call('ZADD', 'fingerprints', now, entry.fingerprint) end
end

local excess = call('ZCARD', 'fingerprints') - MOST_FINGERPRINTS
if excess > 0 then call('SET', 'forgotten-until', call('ZPOPMIN', 'fingerprints', excess)[2 * excess]) end
return { ahead = ahead }
