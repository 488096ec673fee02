import { userOf } from './users';

const oidc = {
  roles: { operator: ['ops', 'sales-ops', 'hr-ops'], viewer: ['staff', 'constructor'] },
  routes: { 'sales-ops': ['orders'], 'hr-ops': ['payroll'] },
};

test.each([
  [['staff'], { role: 'viewer' }],
  [['constructor'], { role: 'viewer' }],
  [['sales-ops', 'hr-ops'], { role: 'operator', routes: ['orders', 'payroll'] }],
  [['sales-ops', 'ops'], { role: 'operator' }],
  [['sales-ops', 'staff'], { role: 'operator', routes: ['orders'] }],
  [['guests'], undefined],
])('the groups %j give %j', (groups, rights) => {
  expect(userOf({ oidc }, { name: 'ann', groups })?.caller).toEqual(rights && { name: 'ann', ...rights });
});

test("a provider's user gets nothing from a token's user of the same name", () => {
  expect(userOf({ users: { ann: { token: 't', role: 'operator' } } }, { name: 'ann', groups: [] })).toBeUndefined();
});
