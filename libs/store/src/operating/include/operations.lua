-- What operators do. A call that reaches the store twice has the same `token`, and gets its first answer again.
--
-- `RouteAdmin` adds to the input of such a call: actor, actionId (the same for all steps of an action), and untilMs.

-- @include ../../events/include/events.lua

local KEPT_OUTCOME_MS, MOST_ACTIONS = 60 * 1000, 100

-- After `untilMs` the operator has been told of a failure, so a call that was held up on its way does nothing.
local function once(operate)
  local key = 'operation:' .. input.token
  if read(key) then return read(key) end
  if input.untilMs and now > input.untilMs then return { late = true } end
  return write(key, operate(), KEPT_OUTCOME_MS)
end

-- Each step of an action replaces the event of the step before, and adds up their counts. Gives the event's id.
local function emitAction(kind, event)
  local key = input.actionId and event.count and 'operation:' .. input.actionId .. ':' .. kind
  local earlier = key and read(key)
  if earlier then
    call('XDEL', 'events', earlier.id)
    event.count = event.count + earlier.count
  end
  if (event.count or 1) > 1 then event.target = nil end
  event.actor = input.actor
  local id = emit(kind, event)
  if key then write(key, { id = id, count = event.count }, KEPT_OUTCOME_MS) end
  return id
end

-- Kept apart from a batch's events, so that a run of failures does not push them out.
local function addAction(batch, action)
  action.atMs, action.actor, batch.actions = now, input.actor, batch.actions or {}
  table.insert(batch.actions, action)
  if #batch.actions > MOST_ACTIONS then table.remove(batch.actions, 1) end
end
