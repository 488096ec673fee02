-- Sends the requests in a file, round and round. Each stands behind a line with its length.
-- With a second argument, which is a number, each request gets a fresh number from there on in place of its ten #.
local requests, tails, at, number = {}, {}, 0, nil

function init(args)
  local file = assert(io.open(args[1], 'rb'))
  number = tonumber(args[2])
  for length in file:lines() do
    local text = file:read(tonumber(length))
    if number then text, tails[#requests + 1] = text:match('^(.-)##########(.*)$') end
    requests[#requests + 1] = text
  end
end

function request()
  at = at % #requests + 1
  if not number then return requests[at] end
  number = number + 1
  return requests[at] .. string.format('%010d', number) .. tails[at]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"answers":%d,"refused":%d,"broken":%d,"seconds":%f,"p99Ms":%f}', summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, summary.duration / 1e6, latency:percentile(99) / 1e3))
end
