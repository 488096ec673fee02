-- Gives a batch its control number, unless it has one.
--
-- Input: id, control
-- Output: { control }, the one that it has now

local batch = edit('batch:' .. input.id) or {}
batch.control = batch.control or input.control
return { control = batch.control }
