import Image from 'next/image';

// Put a photo.jpg in public/.
export default function Page() {
  return <Image src="/photo.jpg" alt="A photo" width={64} height={48} />;
}
