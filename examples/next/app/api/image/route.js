import { imageRoute } from 'glovebox/next';

export const GET = imageRoute();
