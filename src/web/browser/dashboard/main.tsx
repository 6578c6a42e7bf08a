import { type JSX, render } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Overview } from '../../live-views.ts';
import { Loading } from '../figures/facts.tsx';
import { dateTime } from '../format.ts';
import { AlarmCounts } from './alarms.tsx';
import { post, usePolled } from './api.ts';
import { Login } from './login.tsx';
import { OverviewPage } from './overview.tsx';
import { PipelinePage } from './pipeline.tsx';
import { linkTo, type Route, useRoute } from './route.ts';
import { SensorPage } from './sensor-page.tsx';

function Dashboard(): JSX.Element {
  const route = useRoute();
  const { data: overview, failure } = usePolled<Overview>('overview');
  const waiting = overview?.alarms.filter(({ state }) => state === 'unacknowledged').length;
  useEffect(() => {
    document.title = `${failure ? '(disconnected) ' : waiting ? `(${waiting}) ` : ''}Crackle`;
  }, [waiting, failure]);

  if (failure?.needsLogin) return <Login />;
  return (
    <>
      <div class="top">
        <TopBar route={route} overview={overview} />
        {failure && (
          <p class="disconnected" role="alert">
            <strong>Disconnected.</strong> Crackle does not answer, and the page keeps trying.{' '}
            {overview && `What it shows is from ${dateTime(overview.nowMs / 1000)}.`}
          </p>
        )}
      </div>
      <main class={`dashboard stack ${failure ? 'frozen' : ''}`}>
        {overview && (
          <Page route={route} overview={failure ? { ...overview, mayOperate: false } : overview} />
        )}
        {!overview && !failure && <Loading />}
      </main>
    </>
  );
}

function Page({ route, overview }: { route: Route; overview: Overview }): JSX.Element {
  if (route.view === 'sensor') return <SensorPage key={linkTo(route)} name={route} overview={overview} />;
  return route.view === 'pipeline' ? <PipelinePage /> : <OverviewPage overview={overview} />;
}

function TopBar({ route, overview }: { route: Route; overview: Overview | undefined }): JSX.Element {
  return (
    <header class="top-bar">
      <strong>Crackle</strong>
      <nav>
        <a href="#overview" aria-current={route.view === 'overview' && 'page'}>
          Overview
        </a>
        <a href="#pipeline" aria-current={route.view === 'pipeline' && 'page'}>
          Pipeline
        </a>
      </nav>
      {overview && (
        <>
          <AlarmCounts alarms={overview.alarms} />
          <span class="aside-text">{overview.title}</span>
          <time>{dateTime(overview.nowMs / 1000).slice(11)}</time>
        </>
      )}
      {overview?.user && (
        <button type="button" onClick={() => post('logout', {}).then(() => location.reload())}>
          Log out {overview.user}
        </button>
      )}
    </header>
  );
}

render(<Dashboard />, document.body.appendChild(document.createElement('div')));
