-- Stops counting `count` files against the ceiling. `forget` is the { paths, versions } that may be taken again.
local function releaseFiles(intake, count, forget)
  add('inFlight', -count)
  if call('HINCRBY', 'in-flight', intake.line, string.format('%d', -count)) == 0 then call('HDEL', 'in-flight', intake.line) end
  local taken = 'taken:' .. intake.line
  local known, paths = callOnAll('HMGET', taken, forget.paths), {}
  for at, version in ipairs(forget.versions) do
    if known[at] == version then paths[#paths + 1] = forget.paths[at] end
  end
  callOnAll('HDEL', taken, paths)
end
