-- A dead letter is kept under the id of its message or item until an operator retries or discards it. What they did
-- then stays under `mended:` for the trace.

-- @include ../../payloads/include/blobs.lua
-- @include ./duplicates.lua

local function listDeadLetter(id, letter, listed)
  local function list(key) if listed then call('ZADD', key, letter.order, id) else call('ZREM', key, id) end end
  list('dead')
  list('dead-by-cause:' .. letter.cause)
  if tonumber(call('ZINCRBY', 'dead-causes', listed and 1 or -1, letter.cause)) == 0 then
    call('ZREM', 'dead-causes', letter.cause)
  end
end

-- `draft` is { id, cause, details, blob?, destinations?, dedupe? }, and brings a reference to `blob` with it. Without
-- `destinations` the item reached none. An item that dies for a second destination stays one dead letter.
local function addDeadLetter(draft)
  if draft.dedupe then allowRepeat(draft.dedupe, draft.destinations) end
  local letter = edit('dead:' .. draft.id)
  if letter then
    if draft.blob then releaseBlob(draft.blob, 1) end
    if not draft.destinations then letter.destinations = nil end
    for _, name in ipairs(letter.destinations and draft.destinations or none) do table.insert(letter.destinations, name) end
    return
  end
  add('deadEver', 1)
  listDeadLetter(draft.id, write('dead:' .. draft.id, {
    cause = draft.cause, details = draft.details, blob = draft.blob, destinations = draft.destinations,
    atMs = now, order = route.deadEver,
  }), true)
end

-- Ends a dead letter, and leaves its reference to its blob to the caller. `action` is { action, intake?, message? }.
local function mendDeadLetter(id, letter, action)
  listDeadLetter(id, letter, false)
  erase('dead:' .. id)
  action.atMs, action.letter = now, letter
  local actions = edit('mended:' .. id) or write('mended:' .. id, {})
  table.insert(actions, action)
  if #actions > 20 then table.remove(actions, 1) end
  call('ZADD', 'past:mended', now, id)
end
