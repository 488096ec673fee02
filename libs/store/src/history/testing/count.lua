-- Changes the route's counters, as the scripts of the data path do.
--
-- Input: { counter: amount }

for name, amount in pairs(input) do add(name, amount) end
