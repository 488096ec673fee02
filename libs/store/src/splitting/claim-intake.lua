-- Gives an intake to the splitter that has its job. An earlier claim that is still there is that of a worker which died.
--
-- Input: job (the intake), token, concurrency, shared (the route has several mailboxes), limits
-- Output: { mark, intake, pressure } with its frames or entries attached; or { done }, { behind }, or { waitMs } while it
--         is open for more messages.

-- @include ./include/pressure.lua

local id = input.job
local intake = scoreOfJob('split', id) and edit('intake:' .. id)
if not intake then return { done = true }, {} end

-- One line must not use all workers: the last is kept for heads of lines, so that a hung mailbox cannot hold
-- them all. Files also yield to pushed messages, so that callers do not wait behind them.
local function mustYield()
  if isHead(id, intake) then return false end
  if input.shared and countJobs('split', CLAIMED) + 1 >= input.concurrency then return true end
  local pushed = route.pushedLine and intake.kind ~= 'pushed' and call('LINDEX', 'line:' .. route.pushedLine, 0)
  return pushed and read('intake:' .. pushed).state == 'waiting'
end

if intake.token ~= input.token then
  if intake.open and intake.closesMs > now then return { waitMs = intake.closesMs - now }, {} end
  if intake.token then
    intake.crashes, intake.tries = intake.crashes + 1, intake.tries + (intake.trying and 1 or 0)
    endClaim(id, intake)
    offerToSplitters(id, intake)
  end
  if route.splitters ~= input.concurrency then setOnRoute('splitters', input.concurrency) end
  if mustYield() or pressureOn(id, intake, input.limits).next == 'park' then
    offerToSplitters(id, intake, BEHIND)
    return { behind = true }, {}
  end

  intake.state, intake.token, intake.open = 'splitting', input.token, nil
  setJob('split', id, CLAIMED)
  call('SREM', 'grown', id)
end

-- Blobs carry this in their names, so that two stores which share a spill can tell theirs apart.
if not route.mark then setOnRoute('mark', string.sub(stampAfter(), 6)) end

return { mark = route.mark, intake = intake, pressure = pressureOn(id, intake, input.limits) },
  intake.kind == 'pushed' and call('LRANGE', 'frames:' .. id, 0, -1) or { call('GET', 'entries:' .. id) }
