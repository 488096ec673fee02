-- Ends a lease, and hands back what it holds.
--
-- Input: token, parked?, acquitted?, delayMs?

-- @include leases

endLease(input.token, input)
