/** A `Content-Disposition` that saves under any name: in ASCII for old clients, and in UTF-8 as RFC 6266 has it. */
export function attachmentNamed(fileName: string): string {
  const name = fileName.toWellFormed().replace(/[\p{Cc}\p{Bidi_Control}/\\]/gu, '_');
  const plain = name.replace(/[^ -~]|["%]/gu, '_');
  if (plain === name) return `attachment; filename="${plain}"`;
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${plain}"; filename*=UTF-8''${encoded}`;
}
