-- The table `idempotency` leads from the hash of an Idempotency-Key to its first message and the hash of its body, for a day.
-- The message's intake says when that day began.

-- @include ../../scripting/table.lua

-- An intake takes messages for up to a second.
local KEY_LIFE_MS = 24 * 3600 * 1000 + 1000

local function isKeyOver(value)
  return tonumber(string.sub(value, 1, 10), 36) / 1000 + KEY_LIFE_MS < now
end

local function rememberKey(key, intakeId, place, digest)
  tableSet('idempotency', key, string.format('%s%d %s', intakeId, place, digest))
end

-- Gives the message's id and the digest.
local function firstUseOf(key)
  local value = tableGet('idempotency', key)
  if not value or isKeyOver(value) then return nil end
  local intakeId, place, digest = string.match(value, '^(..........)(%d+) (.*)$')
  return routeName .. '-m' .. intakeId .. '-' .. place, digest
end
