-- Every process with `notify` calls this every two seconds. Of those that have the same routes and channels, the first to
-- call in each period is the one that looks at the routes. A gateway also leaves its address, for the links of the others.
--
-- Input: peers (what such processes have in common), everyMs, consoleUrl?, lifeMs (of that address)
-- Output: { hasTurn, consoleUrl?, now }

local turn = 'turn:' .. input.peers
local hasTurn = not isUnexpired(turn, input.everyMs)
if hasTurn then call('SET', turn, 1, 'PX', input.everyMs) end
if input.consoleUrl then call('SET', 'console', input.consoleUrl, 'PX', string.format('%d', input.lifeMs)) end
return { hasTurn = hasTurn, consoleUrl = call('GET', 'console') or nil, now = now }
