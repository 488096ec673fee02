-- Stores what partners have said, where no other answer has come since the record was read.
--
-- Input: changes: [{ id, version, answers, state? }]
-- Output: { stale: [id] }

-- @include ./include/interchanges.lua

local stale = {}
for _, change in ipairs(input.changes) do
  local record = readInterchange(change.id)
  if record and record.version ~= change.version then
    stale[#stale + 1] = change.id
  elseif record then
    local changes = { version = change.version + 1, answers = change.answers, state = change.state }
    -- What an operator has dismissed was not this rejection.
    local isDismissed = record.resolved and record.resolved.action == 'dismissed'
    if isDismissed and change.state and change.state ~= 'accepted' then changes.resolved = false end
    changeInterchange(change.id, record, changes)
  end
end
return { stale = stale }
