-- Records that the files of a split intake have been put away.
--
-- Input: intake, forget: { paths, versions }, archivedAs?
-- Attachment: what is to be watched from now on, if anything.

-- @include ./include/files.lua
-- @include ../splitting/include/intakes.lua

local intake = edit('intake:' .. input.intake)
if not intake or intake.state ~= 'split' or not intake.chore then return end

releaseFiles(intake, intake.count, input.forget)
call('SREM', 'chores', input.intake)
if ARGV[2] then call('XADD', 'watches', '*', 'watch', ARGV[2]) end
if intake.watch then call('XDEL', 'watches', intake.watch) end
intake.chore, intake.terms, intake.watch, intake.archivedMs = nil, nil, nil, now
intake.archivedAs = input.archivedAs
forgetIfUnused(input.intake, intake)
