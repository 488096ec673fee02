-- The letters that die together share a numbered page. `dead-text:<page>` has all that is known of them, compressed, and
-- never changes. The record `dead-page:<page>` has what becomes of them:
--   fates   a character for each: `.` while it is dead, `m` once it is mended, `x` if its item was dead already
--   causes  how many are dead of each cause
--   also    by place, the further destinations for which its item has died since, where `*` stands for all
--   mends   what operators did: { action, atMs, places, intake?, first? }, where `first` is a message of that intake
-- A letter's `order` is its page times PAGE_LETTERS, plus its place. The table `dead-ids` leads from the hash of an id to
-- the orders of its letters, oldest first. A page is history once none of its letters is dead.

-- @include ../../payloads/include/blobs.lua
-- @include ../../events/include/events.lua
-- @include ../../messages/include/deaths.lua
-- @include ./duplicates.lua

local PAGE_LETTERS, MOST_DEATHS_KEPT = 512, 21
-- What the store needs besides a page's text.
local BYTES_A_PAGE, BYTES_A_LETTER, BYTES_A_CAUSE = 500, 26, 300

local function textKey(number)
  return string.format('dead-text:%d', number)
end

local function pageKey(number)
  return string.format('dead-page:%d', number)
end

local function ordersOf(key)
  local orders = {}
  for order in string.gmatch(tableGet('dead-ids', key) or '', '%d+') do orders[#orders + 1] = order end
  return orders
end

-- Gives the page, its number and the place, if that letter is dead.
local function findDead(order)
  local number, place = math.floor(order / PAGE_LETTERS), order % PAGE_LETTERS
  local page = read(pageKey(number))
  if page and string.sub(page.fates, place + 1, place + 1) == '.' then return page, number, place end
end

local function setLetterState(page, place, state)
  page.fates = string.sub(page.fates, 1, place) .. state .. string.sub(page.fates, place + 2)
end

-- `changes` has, by cause, how many more of the page's letters are dead.
local function countOnPage(number, page, changes)
  local wasLive, hadDead = next(page.causes) ~= nil, counter('dead') > 0
  for cause, change in pairs(changes) do
    local count = (page.causes[cause] or 0) + change
    page.causes[cause] = count > 0 and count or nil
    if count > 0 then call('ZADD', 'dead-pages:' .. cause, number, number) else call('ZREM', 'dead-pages:' .. cause, number) end
    if tonumber(call('ZINCRBY', 'dead-causes', change, cause)) == 0 then call('ZREM', 'dead-causes', cause) end
    add('dead', change)
  end
  if hadDead ~= (counter('dead') > 0) then emit(hadDead and 'dead-over' or 'dead', {}) end
  local isLive = next(page.causes) ~= nil
  if isLive ~= wasLive then add('deadBytes', isLive and page.bytes or -page.bytes) end
  if isLive then return call('ZADD', 'dead-pages', number, number) end
  call('ZREM', 'dead-pages', number)
  call('ZADD', 'past:mended', now, number)
end

local function newPage(draft)
  add('deadPages', 1)
  local number, text, count = route.deadPages, ARGV[draft.text + 1], #draft.letters
  call('SET', textKey(number), text)
  local bytes = #text + BYTES_A_PAGE + count * BYTES_A_LETTER + #draft.causes * BYTES_A_CAUSE
  return write(pageKey(number), { atMs = now, fates = string.rep('x', count), causes = {}, bytes = bytes }), number
end

local function listOrder(key, orders, number, place)
  orders[#orders + 1] = string.format('%d', number * PAGE_LETTERS + place)
  tableSet('dead-ids', key, table.concat(orders, ' ', math.max(1, #orders - MOST_DEATHS_KEPT + 1)))
end

-- An item that dies for a second destination stays one dead letter.
local function addDestinations(number, place, letter)
  local page, field = edit(pageKey(number)), tostring(place)
  if letter.blob then releaseBlob(letter.blob, 1) end
  page.also = page.also or {}
  page.also[field] = page.also[field] or {}
  for _, name in ipairs(letter.destinations or { '*' }) do table.insert(page.also[field], name) end
end

-- `draft` is { text (an attachment), causes, letters: [{ key, cause (a place in `causes`, from 1), blob?, destinations?,
-- dedupe?, counted }] }. Each letter brings a reference to its `blob`. Without `destinations`, its item reached none.
local function addDeadLetters(draft)
  local page, number = newPage(draft)
  local changes, counted = {}, {}
  for at, letter in ipairs(draft.letters) do
    if letter.dedupe then allowRepeat(letter.dedupe, letter.destinations) end
    local orders = ordersOf(letter.key)
    local _, earlier, place = findDead(tonumber(orders[#orders] or 0))
    if earlier then
      addDestinations(earlier, place, letter)
    else
      local cause = draft.causes[letter.cause]
      changes[cause] = (changes[cause] or 0) + 1
      setLetterState(page, at - 1, '.')
      listOrder(letter.key, orders, number, at - 1)
      add('deadEver', 1)
      counted[#counted + 1] = letter.counted
    end
  end
  countDeaths(counted, number)
  if next(changes) then return countOnPage(number, page, changes) end
  erase(pageKey(number))
  call('DEL', textKey(number))
end
