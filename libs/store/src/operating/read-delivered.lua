-- Reads the newest entries of some destinations' lists of deliveries, within a stretch of time.
--
-- Input: destinations? (all by default), fromMs, toMs (both included), most
-- Output: { entries: [entry, time, ...] }: of each destination, all at `toMs` and `most` more, in no order among them

local entries = {}
local toMs, fromMs = string.format('%d', input.toMs), string.format('%d', input.fromMs)
for _, name in ipairs(input.destinations or call('SMEMBERS', 'destinations')) do
  local key = 'delivered:' .. name
  local most = input.most + call('ZCOUNT', key, toMs, toMs)
  for _, value in ipairs(call('ZRANGE', key, toMs, fromMs, 'BYSCORE', 'REV', 'LIMIT', 0, most, 'WITHSCORES')) do
    entries[#entries + 1] = value
  end
end
return { entries = entries }
