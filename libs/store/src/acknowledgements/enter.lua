-- Enters interchanges in the installation's index, or takes out those without a `value`.
--
-- Input: entries: [{ control, parties, value? }]

for _, entry in ipairs(input.entries) do
  local key = 'control:' .. entry.control
  if entry.value then call('HSET', key, entry.parties, entry.value) else call('HDEL', key, entry.parties) end
end
