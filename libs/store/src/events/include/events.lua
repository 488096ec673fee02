-- The route's stream of events. A script adds to it in the same step as the change that the event tells of. `events.ts`
-- lists the kinds. They are rare by design: a delivery or a dead letter is an event only if it starts or ends a trouble.

-- At most 2,000 of them are downloads.
local MOST_EVENTS_OF_A_ROUTE = 7000

-- Gives the event's id.
local function emit(kind, event)
  event.kind, event.atMs = kind, now
  return call('XADD', 'events', 'MAXLEN', '~', MOST_EVENTS_OF_A_ROUTE, '*', 'event', cjson.encode(event))
end
