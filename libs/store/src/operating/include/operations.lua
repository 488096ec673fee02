-- What operators do. A call that reaches the store twice has the same `token`, and gets its first answer again.

local KEPT_OUTCOME_MS, MOST_ACTIONS = 60 * 1000, 100

local function once(operate)
  local key = 'operation:' .. input.token
  return read(key) or write(key, operate(), KEPT_OUTCOME_MS)
end

-- Kept apart from a batch's events, so that a run of failures does not push them out.
local function addAction(batch, action)
  action.atMs, batch.actions = now, batch.actions or {}
  table.insert(batch.actions, action)
  if #batch.actions > MOST_ACTIONS then table.remove(batch.actions, 1) end
end
