-- Hands an intake to the splitters once its files are claimed, without those that had gone or changed.
--
-- Input: intake, missed: { paths, versions }, entries? (those that remain, if any were missed)
-- Output: { jobs }

-- @include files
-- @include intakes

local id = input.intake
local intake = edit('intake:' .. id)
if not intake or intake.state ~= 'claiming' then return { jobs = 0 } end

if input.entries then
  call('SET', 'entries:' .. id, input.entries)
  letFilesGo(intake, #input.missed.paths, input.missed)
  addMessages(intake, -#input.missed.paths, 0)
end
add('messages', intake.count)
if intake.count == 0 then
  intake.state = 'split'
  advance(intake.line)
else
  call('SREM', 'chores', id)
  offerToSplitters(id, intake, now)
end
return { jobs = missingSplitJobs() }
