-- Hands an intake to the splitters once its files are claimed, without those that had gone or changed.
--
-- Input: intake, missed: { paths, versions }, copies (how many of the intake's the caller knows of), label
-- Attachments: the entries that remain, and what is to be watched, if anything.

-- @include ./include/files.lua
-- @include ../splitting/include/intakes.lua

local id = input.intake
local intake = edit('intake:' .. id)
if not intake or intake.state ~= 'claiming' then return end
for _ in pairs(intake.copies or none) do input.copies = input.copies - 1 end
if input.copies < 0 then return end

intake.copies, intake.label = nil, input.label
call('SET', 'entries:' .. id, ARGV[2])
indexReceived(id, cjson.decode(ARGV[2]))
if ARGV[3] then intake.watch = call('XADD', 'watches', '*', 'watch', ARGV[3]) end
if #input.missed.paths > 0 then
  releaseFiles(intake, #input.missed.paths, input.missed)
  addMessages(intake, -#input.missed.paths, 0)
end
add('messages', intake.count)
if intake.count == 0 then
  intake.state = 'split'
  advance(intake.line)
else
  call('SREM', 'chores', id)
  offerToSplitters(id, intake)
end
