import type { JSX } from 'preact';
import { post } from './api.ts';
import { Form } from './form.tsx';

export function Login(): JSX.Element {
  return (
    <main class="login card fields">
      <h1>Crackle</h1>
      <Form action="Log in" submit={(fields) => post('login', fields).then(() => location.reload())}>
        <label>
          Name <input name="name" autocomplete="username" required />
        </label>
        <label>
          Password <input name="password" type="password" autocomplete="current-password" required />
        </label>
      </Form>
    </main>
  );
}
