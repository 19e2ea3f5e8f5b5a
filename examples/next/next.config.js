/** @type {import('next').NextConfig} */
const config = {
  images: { loader: 'custom', loaderFile: './loader.js' },
  // It finds its executable beside itself, so it must stay out of the bundle.
  serverExternalPackages: ['glovebox'],
};

export default config;
