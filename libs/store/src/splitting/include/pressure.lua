-- What a splitter is to do before it stores another bulk.
--   go        store it
--   wait      ask again: it is the head of its line, and there is work that will drain without it
--   full      ask again, but only time or an operator will make room
--   park      give up its worker until it is the head of its line
--   yield     drop the envelope that it is in, and try later
--   overflow  refuse that envelope, whose output can never fit without a spill
-- `crowded` says that the bulk should go straight to the spill, if there is one.

-- @include ./intakes.lua
-- @include ../../payloads/include/limits.lua

-- New messages are refused at a lower share, so those already accepted can mostly still be split.
local SHARE_WHILE_SPLITTING = 1.5

local function pressureOn(id, intake, limits)
  local usedBytes, freeBytes = limits.usedBytes, limits.memoryBytes - limits.usedBytes

  local function nextStep()
    if intake.state == 'split' then return 'go' end
    if intake.stagedBytes > limits.memoryBytes * 0.4 and (not limits.spills or usedBytes >= limits.memoryBytes) then
      return 'overflow'
    end
    local head = isHead(id, intake)
    local items = counter('sealedItems') + (head and intake.unassignedItems or counter('unassignedItems'))
    local bytes = counter('sealedBytes') + (head and intake.unassignedBytes or counter('unassignedBytes'))
    local inEnvelope = intake.staged > intake.committed
    local backlogFull = not inEnvelope and (items >= limits.items or bytes >= limits.bytes)
    local tight = overShare(limits)
    if not head then return (backlogFull or tight) and 'park' or 'go' end
    if backlogFull or (tight and items > 0 and not limits.spills) then return 'wait' end
    if freeBytes <= 0 then return inEnvelope and 'yield' or 'full' end
    if inEnvelope or not tight then return 'go' end
    local lastingBytes = sumOf(lastingHoldings())
    if intake.assigned < intake.committed and lastingBytes + counter('manifestBytes') >= freeBytes then return 'wait' end
    -- Retries may proceed, since they free the memory of dead letters.
    if intake.kind == 'retry' or lastingBytes < SHARE_WHILE_SPLITTING * freeBytes then return 'go' end
    return items > 0 and 'wait' or 'full'
  end

  return {
    next = nextStep(),
    crowded = counter('residentBytes') > limits.memoryBytes / 4 or usedBytes > limits.memoryBytes / 2,
  }
end
