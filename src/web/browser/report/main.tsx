import { type JSX, render } from 'preact';
import type { Report } from '../../views.ts';
import { ModelSection } from '../figures/model.tsx';
import { RunSections } from './run.tsx';

function ReportPage({ title, run, models }: Report): JSX.Element {
  return (
    <main class="report">
      <header>
        <p class="brand">Crackle {run ? 'acoustic-emission' : 'model'} report</p>
        <h1>{title}</h1>
      </header>
      {run && <RunSections run={run} hasModels={models.length > 0} />}
      {models.map((model) => (
        <ModelSection key={model.id} model={model} />
      ))}
    </main>
  );
}

const report: Report = JSON.parse(document.getElementById('data')?.textContent ?? '');
document.title = `${report.title}: Crackle report`;
document.body.classList.add('paper');
render(<ReportPage {...report} />, document.body.appendChild(document.createElement('div')));
