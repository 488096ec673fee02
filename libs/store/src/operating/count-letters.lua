-- Counts the dead letters.
--
-- Input: cause?
-- Output: { total, pages (the number of the latest page) }

local total = input.cause and tonumber(call('ZSCORE', 'dead-causes', input.cause) or 0) or counter('dead')
return { total = total, pages = counter('deadPages') }
