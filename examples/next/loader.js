'use client';

export { default } from 'glovebox/next-loader';
