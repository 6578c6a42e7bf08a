/** The view is in the address's fragment, so that each has a link and the back button works. */
import { useEffect, useState } from 'preact/hooks';
import type { SensorName } from '../../views.ts';
import { withQuery } from './api.ts';

export type Route = { view: 'overview' | 'pipeline' } | ({ view: 'sensor' } & SensorName);

export function linkTo({ asset, sensor }: SensorName): string {
  return withQuery('#sensor', { asset, sensor });
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => {
      setHash(location.hash);
      scrollTo(0, 0);
    };
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [view, query] = hash.split('?');
  if (view !== '#sensor') return { view: view === '#pipeline' ? 'pipeline' : 'overview' };
  const names = new URLSearchParams(query);
  return { view: 'sensor', asset: names.get('asset') ?? '', sensor: names.get('sensor') ?? '' };
}
