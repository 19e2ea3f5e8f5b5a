/** @type {import('next').NextConfig} */
const config = {
  images: { loader: 'custom', loaderFile: './loader.js' },
};

export default config;
