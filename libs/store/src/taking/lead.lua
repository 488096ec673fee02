-- Makes a poller the one that serves the route's mailboxes for the next few seconds, unless another is. This only saves
-- work: two at once would still take each file once.
--
-- Input: poller, resign?
-- Output: { leads, tasks: [{ id, state }] }, the intakes whose files are to be claimed or put away.

local LEAD_MS = 4000

local leader = isUnexpired('poller', LEAD_MS) and call('GET', 'poller')
if leader and leader ~= input.poller then return { leads = false } end
if input.resign then
  call('DEL', 'poller')
  return { leads = false }
end
if not leader or call('PTTL', 'poller') < LEAD_MS - 500 then call('SET', 'poller', input.poller, 'PX', LEAD_MS) end
local tasks = {}
for at, id in ipairs(call('SMEMBERS', 'chores')) do
  tasks[at] = { id = id, state = (read('intake:' .. id) or none).state }
end
return { leads = true, tasks = tasks }
