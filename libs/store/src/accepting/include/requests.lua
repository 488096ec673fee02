-- A request is a message on a reply route. Its record counts the items whose outcome is `left` to come, and lives until
-- it has them all. One whose answer is not kept has no record until it is assigned or abandoned. The outcomes are
-- lines of JSON, which only gateways read.

-- @include ../../messages/include/lists.lua
-- @include ../../assigning/include/duplicates.lua

local KEPT_ANSWER_MS = 24 * 3600 * 1000
local UNFETCHED_ANSWER_MS = 60 * 1000
local BYTES_A_KEPT_REPLY = 250
local answered = {}

-- For the route's share, by the hour at whose end they have gone.
local function countKeptReply(bytes)
  local hourMs, kept = 3600 * 1000, route.keptReplies or {}
  local untilMs = string.format('%d', math.ceil((now + KEPT_ANSWER_MS) / hourMs) * hourMs)
  for earlier in pairs(kept[untilMs] and none or kept) do
    if tonumber(earlier) <= now then kept[earlier] = nil end
  end
  kept[untilMs] = (kept[untilMs] or 0) + BYTES_A_KEPT_REPLY + bytes
  setOnRoute('keptReplies', kept)
end

local function completeRequest(id, request, outcomes)
  setListed('waiting', id, false)
  if request.parts then outcomes = call('GETDEL', 'outcomes:' .. id) .. outcomes end
  if request.cancelled then
    call('SREM', 'cancelled', id)
  else
    request.answer = outcomes
    answered[#answered + 1] = id .. '\t' .. outcomes
  end
  request.complete = true
  if request.keep then countKeptReply(#outcomes) end
  if request.abandoned and not request.keep then return erase('request:' .. id) end
  write('request:' .. id, request, request.keep and KEPT_ANSWER_MS or UNFETCHED_ANSWER_MS)
end

-- `news` is { id, left?, ended?, each?, sealed?, outcomes?, failure?, seen?, destination? }, where `left` is a change
-- and `seen` are the `dedupe` keys of its items for the reply `destination`.
local function updateRequest(news, mayBeNew)
  local request = read('request:' .. news.id) or mayBeNew and { left = 0 }
  if not request or request.complete then return end
  request.left = request.left + (news.left or 0)
  request.ended, request.sealed = request.ended or news.ended, request.sealed or news.sealed
  request.failure, request.each = news.failure or request.failure, request.each or news.each
  for _, key in ipairs(news.seen or none) do
    request.seen, request.destination = request.seen or {}, news.destination
    table.insert(request.seen, key)
  end
  if request.sealed then request.seen = nil end
  -- From here on, an item that is sent by itself is cancelled as it is claimed.
  if request.cancelled and request.each and news.ended then call('SREM', 'cancelled', news.id) end
  if request.ended and request.left == 0 then return completeRequest(news.id, request, news.outcomes or '') end
  if news.outcomes then
    call('APPEND', 'outcomes:' .. news.id, news.outcomes)
    request.parts = true
  end
  write('request:' .. news.id, request)
end

local function updateRequests(allNews, mayBeNew)
  readAll('request:', allNews)
  for _, news in ipairs(allNews) do updateRequest(news, mayBeNew) end
end

-- Nobody waits for this request any more. It is cancelled unless a part of it is sealed.
local function abandonRequest(id)
  local waited = call('ZREM', 'waiting', id) == 1
  local request = read('request:' .. id) or waited and { left = 0 }
  if not request or request.complete then return request end
  request.abandoned = true
  if not request.sealed and not request.cancelled then
    request.cancelled = true
    listDropped(string.match(id, '%-m(%w+)%-%d+$'))
    if not (request.each and request.ended) then call('SADD', 'cancelled', id) end
    -- The caller is told that it was not sent, so sending it again is no duplicate.
    for _, key in ipairs(request.seen or none) do allowRepeat(key, request.destination and { request.destination }) end
    -- A plan that was made before this must not seal it.
    setOnRoute('version', stampAfter(route.version))
  end
  return write('request:' .. id, request)
end

local function publishAnswers()
  if #answered > 0 then redis.call('PUBLISH', prefix .. 'answers', table.concat(answered, '\0')) end
end
