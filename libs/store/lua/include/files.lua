-- Takes `count` files of an intake from under the ceiling. `forget` is the [{ path, version }] that may be taken again.
local function letFilesGo(intake, count, forget)
  add('inFlight', -count)
  if call('HINCRBY', 'in-flight', intake.line, string.format('%d', -count)) == 0 then call('HDEL', 'in-flight', intake.line) end
  local taken = 'taken:' .. intake.line
  for _, file in ipairs(forget) do
    if call('HGET', taken, file.path) == file.version then call('HDEL', taken, file.path) end
  end
end
