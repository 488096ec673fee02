-- Reads what a route has taken in, with its record `due`, at one instant.
--
-- Output: { messages, items, isCounting, lastIntake?, due?, now }

return {
  messages = counter('messages'), items = counter('items'), lastIntake = route.lastIntake,
  isCounting = counter('unsplitItems') + counter('unassignedBulks') > 0,
  due = call('GET', 'due') or nil, now = now,
}
