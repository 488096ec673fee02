-- Asks every process to read its configuration again. Each learns of it with its next report.
--
-- Output: { reloadMs }, which names the request, and is later than that of any before it.

local KEPT_MS = 24 * 3600 * 1000

local reloadMs = math.max(now, (tonumber(call('GET', 'reload') or '') or 0) + 1)
call('SET', 'reload', string.format('%d', reloadMs), 'PX', KEPT_MS)
return { reloadMs = reloadMs }
