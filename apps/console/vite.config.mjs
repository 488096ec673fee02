export default {
  // Relative, so that the console also works under a path of a reverse proxy.
  base: './',
  build: { outDir: '../../dist/console', emptyOutDir: true, assetsInlineLimit: 0, modulePreload: false },
};
