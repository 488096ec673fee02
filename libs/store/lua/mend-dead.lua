-- Discards dead letters, or retries them as one intake, which takes over their references to their blobs.
--
-- Input: token, action (retried, corrected or discarded),
--        letters [{ id, order, details?, upload? }]: a correction has the last two. A letter whose `order` has changed
--        was mended by someone else and has died again, and is left alone.
-- Attachment: a correction's content, unless it is in the spill.
-- Output: { missed: [id], jobs }

-- @include dead-letters
-- @include intakes
-- @include operations

return once(function()
  local missed, entries, intakeId, intake = {}, {}
  for _, given in ipairs(input.letters) do
    local letter = read('dead:' .. given.id)
    if not letter or letter.order ~= given.order then
      table.insert(missed, given.id)
    elseif input.action == 'discarded' then
      if letter.blob then releaseBlob(letter.blob, 1) end
      mendDeadLetter(given.id, letter, { action = input.action })
    else
      if given.upload then
        addBlob(given.upload)
        if letter.blob then releaseBlob(letter.blob, 1) end
      end
      if not intake then intakeId, intake = newIntake({ kind = 'retry', line = 'retry', source = 'retry' }) end
      mendDeadLetter(given.id, letter, { action = input.action, intake = intakeId, message = #entries })
      local only = letter.destinations and ',"destinations":' .. cjson.encode(letter.destinations) or ''
      table.insert(entries, '{"id":' .. cjson.encode(given.id) .. ',"details":' .. (given.details or letter.details) .. only .. '}')
    end
  end
  if intake then
    call('SET', 'entries:' .. intakeId, '[' .. table.concat(entries, ',') .. ']')
    addMessages(intake, #entries, 0)
    offerToSplitters(intakeId, intake, now)
  end
  return { missed = missed, jobs = missingSplitJobs() }
end)
