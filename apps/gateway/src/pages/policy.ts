/** The headers of a page that may load only the gateway's own files, and may not be framed. */
export function pageHeaders(styles = "'self'", images = "'self'", base = "'none'"): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "connect-src 'self'",
    `style-src ${styles}`,
    `img-src ${images}`,
    `base-uri ${base}`,
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return {
    'content-security-policy': policy.join('; '),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'same-origin',
  };
}
