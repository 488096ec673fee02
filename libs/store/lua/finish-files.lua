-- Records that the files of a split intake have been put away.
--
-- Input: intake, forget: { paths, versions }

-- @include files
-- @include intakes

local intake = edit('intake:' .. input.intake)
if not intake or intake.state ~= 'split' or not intake.chore then return end

letFilesGo(intake, intake.count, input.forget)
call('SREM', 'chores', input.intake)
intake.chore, intake.archivedMs = nil, now
forgetIfUnused(input.intake, intake)
