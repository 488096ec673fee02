-- Discards dead letters, gives one its original content back, or retries them as one intake, which takes over their
-- references to their blobs. It does so with all of them, or if one has changed since it was read, with none.
--
-- Input: token, action (retried, corrected, restored or discarded), first (the id of the first letter),
--        letters   [{ order, cause, blob?, also, counted }] in rising order, where `also` counts those of its page's `also`
--        retry?    { entries (an attachment), label (for the job) }
--        upload?   a correction's content
--        restored? a draft of the one letter that takes its place
-- Output: { stale?, intake? }

-- @include ../assigning/include/dead-letters.lua
-- @include ../splitting/include/intakes.lua
-- @include ./include/operations.lua

local EVENT_KINDS = { retried = 'retry', corrected = 'correct', restored = 'restore', discarded = 'discard' }

local function isUnchanged(letter)
  local page, _, place = findDead(letter.order)
  return page and #((page.also or none)[tostring(place)] or none) == letter.also
end

local function startRetry(retry)
  local id, intake = newIntake({ kind = 'retry', line = 'retry', source = 'retry', label = retry.label })
  call('SET', 'entries:' .. id, ARGV[retry.entries + 1])
  addMessages(intake, #input.letters, #ARGV[retry.entries + 1])
  offerToSplitters(id, intake)
  return id
end

return once(function()
  for _, letter in ipairs(input.letters) do
    if not isUnchanged(letter) then return { stale = true } end
  end
  emitAction(EVENT_KINDS[input.action], { of = 'letters', count = #input.letters, target = input.first })
  if input.upload then addBlob(input.upload) end
  if input.restored then retainBlob(input.restored.letters[1].blob, 1) end
  local intake = input.retry and startRetry(input.retry)

  local changes, counted = {}, {}
  for at, letter in ipairs(input.letters) do
    local page, number, place = findDead(letter.order)
    if not changes[number] then
      changes[number], page.mends = {}, edit(pageKey(number)).mends or {}
      table.insert(page.mends, { action = input.action, actor = input.actor, atMs = now, places = {}, intake = intake, first = intake and at - 1 })
    end
    changes[number][letter.cause] = (changes[number][letter.cause] or 0) - 1
    table.insert(page.mends[#page.mends].places, place)
    setLetterState(page, place, 'm')
    counted[#counted + 1] = letter.counted
    if letter.blob and input.action ~= 'retried' then releaseBlob(letter.blob, 1) end
  end
  for number, own in pairs(changes) do countOnPage(number, read(pageKey(number)), own) end
  countMends(counted, input.action, intake)
  if input.restored then addDeadLetters(input.restored) end
  return { intake = intake }
end)
